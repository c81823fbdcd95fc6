#include "cli/show/view.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/show/graphviz.h"
#include "formats/diff_write.h"
#include "formats/formats.h"

static const struct view_format {
	const char *name;
	int (*write)(const struct topology *topology, FILE *file);
	int (*write_diff)(const struct diff *diff, FILE *file);
	bool is_a_source;
} formats[] = {
	{ "summary", topology_write_summary, diff_write_text, false },
	{ "ibnetdiscover", topology_write_records, NULL, true },
	{ "json", topology_write_json, diff_write_json, true },
	{ "dot", topology_write_dot, diff_write_dot, false },
	{ "svg", graphviz_write_svg, graphviz_write_diff_svg, false },
	{ "csv", topology_write_csv, NULL, true },
	{ "slurm", topology_write_slurm, NULL, false },
};

static const struct view_format *find_format(const struct command *command, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	usage_error(
		command,
		"--format takes summary, ibnetdiscover, json, csv, slurm, dot or svg, not \"%s\"",
		name);
}

void view_option(struct view *view, const struct command *command, int code)
{
	if (code == OPTION_FORMAT || code == OPTION_JSON)
		view->format = find_format(command, code == OPTION_JSON ? "json" : optarg);
	else if (code == OPTION_DIFF)
		view->plan_source = optarg;
	else if (code == OPTION_NAME_MAP)
		view->name_map = optarg;
	else if (code == 'o')
		view->output = optarg;
}

int view_open(struct view *view, const struct command *command, const char *source,
	      const char *usual)
{
	int status;

	if (!view->format)
		view->format = find_format(command, view->plan_source ? "summary" : usual);
	if (view->plan_source && !view->format->write_diff)
		usage_error(command, "--diff prints a summary, json, dot or svg, not %s",
			    view->format->name);
	if (view->plan_source && view->name_map && !strcmp(view->name_map, "-"))
		usage_error(command, "with --diff, the names cannot come from standard input");
	/* A file may be converted in place. */
	if (view->format->is_a_source && !view->plan_source)
		source = NULL;
	status = output_check(view->output, INPUTS(source, view->plan_source, view->name_map));
	return view->plan_source && !status ?
		       source_load(view->plan_source, view->name_map, &view->plan) :
		       status;
}

int view_keep_snapshot(const struct view *view, const char *source, const struct topology *loaded)
{
	return loaded->state.is_recorded ? output_check(view->output, INPUTS(source)) :
					   EXIT_SUCCESS;
}

/* Returns 1 if there is a difference, 0, or a negative errno. */
static int compare(const struct view *view, const struct topology *topology, FILE *file)
{
	struct diff diff;
	int error = diff_find(&diff, view->plan, topology);

	if (!error)
		error = view->format->write_diff(&diff, file);
	diff_release(&diff);
	return error ? error : diff.count > 0;
}

int view_show(const struct view *view, const struct topology *topology, bool is_whole)
{
	struct output output;
	int result;

	if (output_begin(&output, view->output))
		return EXIT_FAILURE;
	result = view->plan ? compare(view, topology, output.file) :
			      view->format->write(topology, output.file);
	if (result < 0 && result != -ECHILD && !ferror(output.file))
		say("cannot show the topology: %s", strerror(-result));
	if (output_end(&output, is_whole && result >= 0) || result < 0)
		return EXIT_FAILURE;
	return result ? EXIT_FINDINGS : EXIT_SUCCESS;
}

void view_close(struct view *view)
{
	topology_free(view->plan);
}
