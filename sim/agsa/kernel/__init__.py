"""What every simulator is built on: compilation, event queues, fair sharing, random streams."""
