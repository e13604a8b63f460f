"""XML that cannot expand entities or nest without end."""

import io
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from navgym.errors import LevelError
from navgym.level.formats.limits import MAX_ELEMENTS, MAX_NESTING, require_within


def parse_xml(text: str) -> Element:
    require_within(text.count("<") - text.count("</"), MAX_ELEMENTS, "XML elements")
    depth = 0
    try:
        events = ElementTree.iterparse(io.StringIO(text.lstrip()), ("start", "end"))
        for event, _ in events:
            depth += 1 if event == "start" else -1
            require_within(depth, MAX_NESTING, "levels of nesting")
    except DefusedXmlException:
        raise LevelError("It declares XML entities, which are not allowed. Remove its DOCTYPE.") from None
    except ParseError as error:
        raise LevelError(f"It is not valid XML, or is cut short: {error}.") from None
    return events.root
