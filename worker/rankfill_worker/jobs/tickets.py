"""The RQ side of a job: a ticket that carries only its id. A lost or doubled ticket does no harm."""

import redis
from redis.client import Pipeline
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from rankfill_worker.jobs.record import Lane, Record


class Tickets:
    def __init__(self, client: redis.Redis) -> None:
        self.queues = {lane: Queue(f"rankfill-{lane}", connection=client, serializer=JSONSerializer) for lane in Lane}

    def issue(self, pipe: Pipeline, record: Record) -> None:
        """A job that has had its turn before goes first."""
        again = record.started_at is not None
        ticket = Queue.prepare_data("rankfill_worker.attempt.Attempt", job_id=record.id, timeout=-1, at_front=again)
        self.queues[record.lane].enqueue_many([ticket], pipeline=pipe)

    def void(self, pipe: Pipeline, record: Record, still_in_line: bool) -> None:
        pipe.delete(Job.key_for(record.id))
        if still_in_line:
            self.queues[record.lane].remove(record.id, pipeline=pipe)
