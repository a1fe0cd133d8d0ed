"""What every job stands on: its clock, its threads, connections, logs and start-up."""

from src.runtime.imports import guard_imports

guard_imports()  # here, because no thread can be started without this package
