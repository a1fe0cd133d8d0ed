"""What every job stands on: its clock, its threads, connections, logs and start-up."""
