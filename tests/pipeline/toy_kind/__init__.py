"""A kind of study that needs no compiled code, so that the pipeline's tests are quick."""
