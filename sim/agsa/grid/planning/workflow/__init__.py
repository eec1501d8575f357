"""What the workflow planners share."""
