"""The installed manual pages, as man shows them."""

import re
import subprocess

from support.installed import output


def man(installed, name):
    result = subprocess.run(["man", "--warnings", name], capture_output=True, text=True,
                            env=installed.environment | {"MANWIDTH": "80"})
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_each_command_has_a_page_with_all_its_options(installed):
    index = man(installed, "madloom")
    assert len(installed.commands()) > 10
    for command in installed.commands():
        assert f"madloom-{command}(1)" in index
        section = man(installed, f"madloom-{command}").split("\nOPTIONS\n")[1]
        assert re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", section, re.M) == installed.options(command)


def test_each_call_has_a_page_with_its_prototype(installed):
    index = man(installed, "libmadloom")
    calls = re.findall(r" T (mdl_\w+?)(?:_at)?@", output("nm", "--dynamic",
                                                         installed.libraries / "libmadloom.so"))
    assert len(calls) > 50
    for call in [*calls, "mdl_field_get", "mdl_sa_record"]:
        assert f"{call}(3)" in index
        synopsis = man(installed, call).split("\nSYNOPSIS\n")[1].split("\nDESCRIPTION\n")[0]
        assert re.search(rf"[ *]{call}\(", synopsis) and "site" not in synopsis


def test_a_page_has_the_contract_and_the_types_that_the_call_takes(installed):
    text = " ".join(man(installed, "mdl_send").split())
    assert "On success opts->done is called exactly once." in text
    for name in ("struct mdl_send_opts", "struct mdl_address", "struct mdl_completion"):
        assert f"{name} {{" in text


def test_every_type_of_the_headers_is_on_some_page(installed):
    headers = "".join(path.read_text() for path in installed.prefix.glob("include/madloom/*.h"))
    pages = "".join(path.read_text() for path in installed.prefix.glob("share/man/*/*"))
    made_of_tables = {"mdl_field", "mdl_attribute_id", "mdl_attribute_size", "mdl_trap"}
    types = set(re.findall(r"^(?:struct|enum) (mdl_\w+) {", headers, re.M)) - made_of_tables
    assert len(types) > 20
    assert {name for name in types if f"{name} {{" not in pages} == set()


def test_the_constants_that_macros_make_are_spelt_out(installed):
    text = man(installed, "madloom-wire")
    assert re.search(r"MDL_PORT_INFO_LID +Lid +128 +16\b", text)
    assert re.search(r"MDL_NODE_RECORD_PORT_GUID +PortGuid +192 +64 \*", text)
    assert re.search(r"MDL_NOTICE_128_LID +LID +80 +16$", text, re.M)
    assert "Data counts are in words of four bytes." in text
