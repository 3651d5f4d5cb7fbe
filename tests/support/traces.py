"""Reads a trace with Perfetto's own schema, and by the rules of its TrackEvent format."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent


@dataclass
class Slice:
    category: str
    name: str
    start: int
    track: int
    parent: "Slice | None"
    args: dict
    end: "int | None" = None


class ReadTrace:
    """`slices`, `flows` as (from, to), `counters` as {name: [(time, value)]}, and `processes`."""

    def __init__(self, data):
        trace = Trace.FromString(data)
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size, "a field or a value is not in Perfetto's schema"
        self.tracks, self.slices, self.counters = {}, [], defaultdict(list)
        self._open, self._starts, self._ends = defaultdict(list), {}, {}
        interned, events = {}, []
        for packet in trace.packet:
            sequence = packet.trusted_packet_sequence_id
            if packet.sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
                interned[sequence] = defaultdict(dict)
            for field, entries in packet.interned_data.ListFields():
                for entry in entries:
                    text = entry.name if hasattr(entry, "name") else entry.str.decode()
                    interned[sequence][field.name][entry.iid] = text
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid not in self.tracks
                assert not track.parent_uuid or track.parent_uuid in self.tracks
                self.tracks[track.uuid] = track
            if packet.HasField("track_event"):
                assert packet.track_event.track_uuid in self.tracks
                assert packet.timestamp < 2**63
                event = packet.track_event
                events.append((packet.timestamp, event, _texts(event, interned[sequence])))
        for time, event, texts in sorted(events, key=lambda each: each[0]):
            self._take(time, event, texts)
        assert not any(self._open.values())
        assert self._starts.keys() == self._ends.keys()
        self.flows = [(self._starts[flow], self._ends[flow]) for flow in self._starts]
        owners = [track.process for track in self.tracks.values() if track.HasField("process")]
        assert len({owner.pid for owner in owners}) == len(owners)
        self.processes = [owner.process_name for owner in owners]

    def _take(self, time, event, texts):
        track, stack = self.tracks[event.track_uuid], self._open[event.track_uuid]
        assert track.HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
        if event.type == TrackEvent.TYPE_COUNTER:
            self.counters[track.name].append((time, event.counter_value))
        elif event.type == TrackEvent.TYPE_SLICE_END:
            stack.pop().end = time
        else:
            assert event.type == TrackEvent.TYPE_SLICE_BEGIN
            category, name, args = texts
            begun = Slice(category, name, time, track.uuid, stack[-1] if stack else None, args)
            stack.append(begun)
            self.slices.append(begun)
            self._starts |= dict.fromkeys(event.flow_ids, begun)
            self._ends |= dict.fromkeys(event.terminating_flow_ids, begun)

    def totals(self, *categories):
        """{full name: (count, nanoseconds)}."""
        counts, times = Counter(), Counter()
        for each in self.slices:
            if each.category in categories:
                name = each.args.get("full_name", each.name)
                counts[name] += 1
                times[name] += each.end - each.start
        return {name: (counts[name], times[name]) for name in counts}


def _texts(event, interned):
    if event.type != TrackEvent.TYPE_SLICE_BEGIN:
        return None
    args = {}
    for arg in event.debug_annotations:
        kind = arg.WhichOneof("value")
        value = getattr(arg, kind)
        if kind == "string_value_iid":
            value = interned["debug_annotation_string_values"][value]
        args[interned["debug_annotation_names"][arg.name_iid]] = value
    [category] = event.categories or [interned["event_categories"][i] for i in event.category_iids]
    return category, interned["event_names"][event.name_iid] if event.name_iid else event.name, args
