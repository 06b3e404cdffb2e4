"""Which text on screen is an overlay that can introduce a person: its pixels, layout and timing."""
