"""What the process that helpers are forked from loads once, for all of them."""

import gc

import rankfill.formats.statistical
import rankfill.formats.workbooks.writing  # noqa: F401
import rankfill_service.app
import rankfill_service.web.jobs  # noqa: F401
from rankfill.pipelines.warmup import load_kernels

load_kernels()
gc.freeze()
