"""The least that FastAPI and RQ can do: queue an empty job, and wait for its result."""

import os

import redis
from fastapi import FastAPI
from rq import Queue

app = FastAPI()
queue = Queue(connection=redis.Redis.from_url(os.environ["BARE_REDIS_URL"]))


@app.post("/")
def run() -> dict:
    job = queue.enqueue("os.getpid")
    return {"id": job.id, "result": job.latest_result(timeout=4).return_value}
