"""What clients learn of a file that changes, and how reports and events are searched for."""

import unicodedata

from support.exports import Export


def write_batches(path, count=3):
    path.parent.mkdir(parents=True, exist_ok=True)
    with Export(path) as export:
        for index in range(count):
            export.range(f"Batch {index}", 100 * index, 100 * index + 50)
        export.range("Batch Norm", 1000, 1100)
    return path


def test_any_request_announces_a_file_that_has_changed_gone_or_come_back(server):
    file = write_batches(server.root / "changing.sqlite")
    report = server.add_report(file)
    route = f"reports/{report['id']}"
    assert server.get(route)["version"] == report["version"]
    with server.events() as events:

        def told(matches):
            def is_it(event):
                return event.get("report", {}).get("id") == report["id"] and matches(
                    event["report"]
                )

            return events.until(is_it)["report"]

        write_batches(file, 4)
        server.get("reports")
        server.get(f"{route}/lanes")
        assert told(lambda now: now["version"] != report["version"])["state"] == "ready"
        away = file.rename(file.with_suffix(".away"))
        server.get(f"{route}/lanes", expect=404)
        assert told(lambda now: now["version"] is None)["error"]["reason"] == "file_not_found"
        away.rename(file)
        server.get(route)
        assert told(lambda now: now["version"])["state"] == "ready"


def test_the_list_is_searched_by_words_of_the_path(server):
    folder = unicodedata.normalize("NFD", "Öffnung")
    report = server.add_report(write_batches(server.root / folder / "first try.sqlite"))
    for words in "öffnung", "TRY  ÖFFNUNG", "nung/first":
        assert [each["id"] for each in server.get("reports", q=words)["reports"]] == [report["id"]]
    assert server.get("reports", q="öffnung second")["reports"] == []


def test_events_are_found_by_phrase_words_family_and_window(server):
    report = server.add_report(write_batches(server.root / "batches.sqlite"))

    def count(q, **query):
        return server.get(f"reports/{report['id']}/search", q=q, **query)["count"]

    assert (count("batch"), count("norm BATCH"), count("h n")) == (4, 1, 1)
    assert (count("Batch N"), count("Batch N", folded="true")) == (1, 3)
    assert count("batch", start_ns=49, end_ns=200) == 2
    assert count("batch", start_ns=50, end_ns=100) == 0
