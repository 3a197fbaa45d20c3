"""The RQ side of a job: a ticket that carries only its id. A lost or doubled ticket does no harm.

Each owner's jobs wait in a line of their own, and only the first of each has its ticket in RQ's queue.
"""

import time

import redis
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from rankfill_worker.jobs import keys
from rankfill_worker.jobs.connection import text
from rankfill_worker.jobs.record import Lane, Record
from rankfill_worker.jobs.transaction import Transaction

# In each queue. Every start of a job arranges them anew.
_MOST_TICKETS = 8


class Tickets:
    def __init__(self, client: redis.Redis) -> None:
        self._redis = client
        self.queues = {lane: Queue(f"rankfill-{lane}", connection=client, serializer=JSONSerializer) for lane in Lane}

    def issue(self, writes: Transaction, record: Record) -> None:
        queue = self.queues[record.lane]
        queue.create_job("rankfill_worker.attempt.Attempt", job_id=record.id, timeout=-1).save(writes)
        writes.zadd(keys.line(record.lane, record.owner), {record.id: record.created_at.timestamp()})
        writes.sadd(keys.waiting(record.lane), record.owner)
        self._arrange(writes, record.lane)

    def void(self, writes: Transaction, record: Record, has_started: bool) -> None:
        writes.delete(Job.key_for(record.id))
        writes.zrem(keys.line(record.lane, record.owner), record.id)
        if has_started:
            writes.hset(keys.TURNS, record.owner, repr(time.time()))
        for lane in Lane if has_started else [record.lane]:
            self._arrange(writes, lane)

    def _arrange(self, writes: Transaction, lane: Lane) -> None:
        writes.finally_run(
            "ARRANGE", self.queues[lane].key, keys.waiting(lane), keys.TURNS, keys.line(lane, ""), str(_MOST_TICKETS)
        )

    def count(self, owner: str) -> int:
        with self._redis.pipeline(transaction=False) as pipe:
            for lane in Lane:
                pipe.zcard(keys.line(lane, owner))
            return sum(pipe.execute())

    def lost(self) -> set[str]:
        """The first job of each line, in the lanes that have too few tickets."""
        lines = [
            keys.line(lane, owner)
            for lane, owners in self.waiting_turns().items()
            if owners and self.queues[lane].count < min(len(owners), _MOST_TICKETS)
            for owner in owners
        ]
        return {text(first) for line in lines for first in self._redis.zrange(line, 0, 0)}

    def out_of_line(self) -> set[str]:
        """The queued jobs that seem to be in no line."""
        lines = [keys.line(lane, owner) for lane, owners in self.waiting_turns().items() for owner in owners]
        with self._redis.pipeline(transaction=False) as pipe:
            for line in lines:
                pipe.zcard(line)
            pipe.scard(keys.QUEUED)
            *lengths, n_queued = pipe.execute()
        if n_queued <= sum(lengths):
            return set()
        queued = set(self._redis.smembers(keys.QUEUED))
        return set(map(text, queued.difference(*(self._redis.zrange(line, 0, -1) for line in lines))))

    def waiting_turns(self) -> dict[Lane, dict[str, float]]:
        """In each lane, the owners who are waiting, and when each last had a turn."""
        with self._redis.pipeline(transaction=False) as pipe:
            for lane in Lane:
                pipe.smembers(keys.waiting(lane))
            pipe.hgetall(keys.TURNS)
            *waiting, turns = pipe.execute()
        return {
            lane: {text(owner): float(turns.get(owner, 0)) for owner in owners}
            for lane, owners in zip(Lane, waiting, strict=True)
        }
