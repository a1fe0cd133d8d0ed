"""The product's own handler, with a test's timings."""

import functools
import json
import os

from msgspec.structs import replace

import app
from src.jobs import lambda_queue
from src.runtime.environment import load_settings
from src.runtime.timings import Timings


def assemble(timings):
    return app.assemble(replace(load_settings(), timings=Timings(**timings)))


@functools.cache
def _application():
    return assemble(json.loads(os.environ["TEST_TIMINGS"]))


def lambda_handler(event, context):
    return app.handle(_application(), event, lambda_queue.begin(context))
