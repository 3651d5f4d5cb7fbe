"""A kernel on its own, under the real nsys, through jupyter_client."""

import os
import time

from support import ncu_stand_in
from support.captures import nvtx_counts, ranges_code
from support.faults import ARGS
from support.own import ENABLE, Client, manifest_of


def test_the_three_lines_with_cells_queued_behind_them(user):
    client = Client(user)
    cells = [
        "%load_ext cellsight",
        f"print('before')\n__import__('os').chdir('..')\n%nsys enable {ARGS}\n"
        "order = ['rest']\n__import__('os').chdir('work')\n6 * 7",
        "%%nsys -o first\n" + ranges_code("queued", 3),
        *(f"order.append({number})" for number in range(20)),
    ]
    requests = [client.send(cell) for cell in cells]
    # And more of them all through the change, as from a client that does not wait.
    sent = 20
    client.wait(requests[0])
    while not client.client.shell_channel.msg_ready() and sent < 600:
        requests.append(client.send(f"order.append({sent})"))
        sent += 1
        time.sleep(0.01)
    replies = [client.wait(request) for request in requests]
    assert [reply.content["execution_count"] for reply in replies] == [*range(1, len(replies) + 1)]
    assert replies[1].text == f"before\nThis kernel now runs under nsys {ARGS}.\n42"
    assert client.run(f"order == ['rest', *range({sent})], In[1]").startswith('(True, "get_ipy')

    report = user.work / "first.nsys-rep"
    assert "first.nsys-rep" in replies[2].text
    assert nvtx_counts(report) == {"queued": 3}
    [cell] = manifest_of(report)["cells"]
    assert (cell["source"], cell["status"], cell["execution_count"]) == (cells[2], "ok", 3)

    pid = client.pid()
    assert "already runs under" in client.run(ENABLE)
    refusal = client.run("%nsys enable -t osrt", expect="error")
    assert "order" in refusal
    assert "`%nsys enable --force -t osrt`" in refusal
    assert client.pid() == pid

    client.run("%env KEPT=yes")
    requests = [client.send(cell) for cell in ("%nsys enable --force -t osrt", "order", "1")]
    assert [client.wait(each).status for each in requests] == ["ok", "error", "aborted"]
    assert client.run("%env KEPT") == "'yes'"
    assert client.run("%nsys disable") == "Profiling is off.\n"
    assert client.pid() == client.manager.provisioner.pid
    client.close()
    user.assert_nothing_left()


def test_it_shares_settings_reports_and_baselines_with_the_users_server(
    user, start_server, cellsight
):
    server = start_server(folder=user.folder, lab=False)
    server.patch("settings", {"outputDirectory": "kept", "nsys": {"args": ARGS}})
    client = Client(user, transport="ipc", ip=str(server.tmp / "kernel"))
    client.run(
        "%load_ext cellsight\nimport multiprocessing as mp\npool = mp.get_context('fork').Pool(1)"
    )
    pid = client.pid()
    assert "mp, pool" in client.run("%nsys enable", expect="error")
    assert "Did you mean --trace?" in client.run("%nsys enable --force --tarce=a", expect="error")
    assert client.pid() == pid
    assert f"now runs under nsys {ARGS}" in client.run(
        "%nsys enable --force  # the settings' flags"
    )
    client.run("%%nsys\npass")
    assert "Since the last capture" in client.run("%%nsys\npass")
    later, earlier = server.get("reports")["reports"]
    assert (later["state"], later["previous_id"]) == ("ready", earlier["id"])
    assert later["file"].startswith(str(user.work / "kept"))
    client.close()
    user.assert_nothing_left()

    user.run(cellsight, "kernel", "install", "--", "--trace=osrt")
    served = server.start_kernel("cellsight-nsys")
    assert served.run("get_ipython().cellsight.tool()").text == "'nsys'"
    assert served.get()["args"] == ["--trace=osrt"]

    provisioner = {"kernel_provisioner": {"provisioner_name": "local-provisioner"}}
    server.add_kernelspec("foreign", client.manager.kernel_spec.argv, metadata=provisioner)
    foreign = server.start_kernel("foreign")
    assert "`%load_ext cellsight` and `%nsys enable`" in foreign.enable(expect=422)["hint"]
    assert "foreign.nsys-rep" in foreign.run(f"{ENABLE}\n%%nsys -o foreign\npass").text


def test_under_a_stand_in_for_ncu(user, ncu, sample, tmp_path):
    program = ncu_stand_in.install(tmp_path, ncu, sample)
    user.env["PATH"] = f"{program.parent}{os.pathsep}{user.env['PATH']}"
    client = Client(user)
    cells = ["%load_ext cellsight\n%ncu enable", ncu_stand_in.PLUG_IN, "%%ncu\ngpu.launch()"]
    replies = [client.wait(request) for request in [client.send(cell) for cell in cells]]
    assert [each.status for each in replies] == ["ok"] * 3, [each.text for each in replies]
    assert "addConstDouble" in replies[-1].text
    client.close()
    user.assert_nothing_left()
