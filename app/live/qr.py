"""QR codes for the share dialog."""

from urllib.parse import quote

import segno

LONGEST_LINK = 2_000
"""Bytes. A longer link makes a code too fine to scan from a screen."""


def qr_image(link: str) -> str:
    """The link's QR code as SVG; empty if the link is too long."""
    if len(link.encode()) > LONGEST_LINK:
        return ""
    svg = segno.make_qr(link, error="l").svg_inline(light="white", omitsize=True)
    return str(svg).replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


def qr_code(link: str) -> str:
    """The same as the address of an image."""
    image = qr_image(link)
    return image and f"data:image/svg+xml,{quote(image)}"
