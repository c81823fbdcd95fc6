/* Only compiled: as C and as C++, after the one public header that the command line includes. */
#ifdef HANDLE
int use(HANDLE handle, struct mdl_hold **hold)
{
	(void)hold;
	return CALL;
}
#endif

int main(void)
{
	return 0;
}
