"""The one engine of the grid model. `state` holds the data; each other module is one concern."""
