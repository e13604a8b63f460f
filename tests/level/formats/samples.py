"""One small file of every format, written for these tests."""

import io
import json

import numpy as np
from PIL import Image

TOML = """format = 1
bounds = [[0, 0], [10, 0], [10, 6], [0, 6]]
holes = [[[1, 1], [2, 1], [2, 2], [1, 2]]]
pillars = [[8, 5, 0.5]]

[[region]]
kind = "stairs"
polygon = [[4, 0], [6, 0], [6, 2], [4, 2]]
from = [4, 1, 0]
to = [6, 1, 1.0]
steps = 5

[[region]]
kind = "wall"
name = "desk"
polygon = [[3, 4], [5, 4], [5, 5], [3, 5]]
"""
YAML = """image: grid.pgm
resolution: 0.5
origin: [1.0, 2.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
"""
PGM = "P2\n# a comment\n4 3\n255\n254 254 254 0\n254 0 205 254\n254 254 254 254\n"
MAP = "type octile\nheight 3\nwidth 4\nmap\n..G@\n.TW.\nS..O\n"
SCEN = "version 1\n0\troom.map\t4\t3\t0\t0\t2\t2\t4\n1 room.map 4 3 2 0 0 1 3.00\n"
WKT = "GEOMETRYCOLLECTION (POLYGON ((0 0, 8 0, 8 4, 0 4, 0 0),\n(1 1, 2 1, 2 2, 1 2, 1 1)))\n"
TSX = """<?xml version="1.0" encoding="UTF-8"?>
<tileset name="set" tilewidth="10" tileheight="10">
 <tile id="1"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="2"><objectgroup><object x="0" y="0" width="4" height="2"/></objectgroup></tile>
</tileset>
"""
TX = '<template>\n <object type="wall" width="10" height="5"/>\n</template>\n'
TMX = """<?xml version="1.0" encoding="UTF-8"?>
<map orientation="orthogonal" width="4" height="3" tilewidth="10" tileheight="10" infinite="0">
 <tileset firstgid="1" source="set.tsx"/>
 <layer name="Ground" width="4" height="3"><data encoding="csv">
1,2,1,1,
1,1,3,1,
1,1,1,1
</data></layer>
 <group name="Things" offsetx="0"><objectgroup name="Props">
  <object id="1" template="crate.tx" x="0" y="20" rotation="0"/>
  <object id="2" name="lava" x="30" y="20"><polygon points="0,0 10,0 10,10"/>
   <properties><property name="kind" value="hazard"/></properties></object>
 </objectgroup></group>
</map>
"""
TMJ = {
    **{"type": "map", "orientation": "orthogonal", "width": 2, "height": 2, "tilewidth": 10, "tileheight": 10},
    "infinite": True,
    "tilesets": [
        {"firstgid": 1, "source": "set.tsx"},
        {"firstgid": 9, "tileoffset": {"x": 0, "y": 0}, "tiles": [{"id": 0, "type": "wall"}]},
    ],
    "layers": [
        {
            "type": "tilelayer",
            "name": "Ground",
            "chunks": [{"x": -2, "y": 0, "width": 4, "height": 2, "data": [1, 2, 1, 3, 9, 1, 1, 1]}],
        },
        {
            "type": "objectgroup",
            "name": "Collisions",
            "objects": [
                {"id": 1, "x": 0, "y": 20, "gid": 3, "width": 10, "height": 10, "rotation": 0},
                {"id": 2, "x": 12, "y": 12, "polyline": [{"x": 0, "y": 0}, {"x": 5, "y": 0}]},
                {"id": 3, "x": 2, "y": 2, "width": 4, "height": 3, "ellipse": True},
                {
                    **{"id": 4, "x": -20, "y": 0, "width": 10, "height": 10},
                    "properties": [
                        {"name": "kind", "value": "ramp"},
                        {"name": "from", "value": "-2, 1.5, 0"},
                        {"name": "to", "value": [{"value": -1}, {"value": 1.5}, {"value": 0.5}]},
                    ],
                },
            ],
        },
    ],
}


def feature(corners, **properties):
    geometry = {"type": "Polygon", "coordinates": [[*corners, corners[0]]]}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


GEOJSON = {
    "type": "FeatureCollection",
    "features": [feature([[0, 0], [8, 0], [8, 4], [0, 4]]), feature([[1, 1], [3, 1], [3, 2]], kind="wall")],
}
WORLD = """<sdf version='1.6'><world name='default'>
<model name='ground_plane'><link><collision><geometry><plane/></geometry></collision></link></model>
<model name='unit_cylinder_0'><pose frame=''>-1 2 0 0 -0 0</pose>
<link><collision><geometry><cylinder><radius>0.075</radius></cylinder></geometry></collision>
<visual><geometry><cylinder><radius>0.075</radius></cylinder></geometry></visual></link></model>
<state><model name='unit_cylinder_0'><pose>-1 2 0 0 0 0</pose></model></state>
</world></sdf>
"""
TRACKS = "0\t1.0\t0.5\t1.5\n10\t1.0\t1.0\t1.5\n10\t7.0\t-3.0\t2.25\n20\t7.0\t-3.5\t2.25\n50\t9.0\t0.0\t0.0\n"


def png(pixels, dtype=np.uint8):
    content = io.BytesIO()
    Image.fromarray(np.array(pixels, dtype)).save(content, "PNG")
    return content.getvalue()


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


TEXTS = {
    **{"room.toml": TOML, "room.yaml": YAML, "grid.pgm": PGM, "room.map": MAP, "room.scen": SCEN, "room.wkt": WKT},
    **{"set.tsx": TSX, "crate.tx": TX, "room.tmx": TMX, "room.world": WORLD, "people.txt": TRACKS},
    **{"room.tmj": json.dumps(TMJ, indent=1), "room.geojson": json.dumps(GEOJSON, indent=1)},
}
FILES = {name: text.encode() for name, text in TEXTS.items()} | {
    "plan.png": png([[255, 0, 255], [255, 255, 255]]),
    "path.npy": npy(np.array([[0, 0], [10, 20]])),
}
LEVELS = [name for name in FILES if name.startswith("room.")]
