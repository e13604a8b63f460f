"""Maps of the Tiled editor, as XML (.tmx) or JSON (.tmj)."""
