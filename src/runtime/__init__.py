"""What every job stands on: its clock, its threads, connections, logs and start-up."""

from src.runtime.imports import adjust_imports

adjust_imports()  # here, because no thread can be started without this package
