"""Results on the page and in downloads.

A `Presentation` arranges what a result has to say. `display` shows one in any page, and `report`
writes it as a file. `page` is the results half of the Fit step.
"""
