"""Views that follow their controls in the page, with no server."""
