"""A kernel on its own, under the real nsys, through jupyter_client."""

import time

import pytest

from support.captures import nvtx_counts, ranges_code
from support.faults import ARGS
from support.own import ENABLE, Client, User, manifest_of


@pytest.fixture
def user(tmp_path_factory):
    fresh = User(tmp_path_factory.mktemp("own"))
    yield fresh
    fresh.close()


def test_the_three_lines_with_cells_queued_behind_them(user):
    client = Client(user)
    cells = [
        "%load_ext cellsight",
        f"print('before')\n%cd -q ..\n%nsys enable {ARGS}\norder = ['rest']\n%cd -q work\n6 * 7",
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
