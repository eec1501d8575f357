"""What a scheduler is given: facts, then estimates, then the means to decide."""
