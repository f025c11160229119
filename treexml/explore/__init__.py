"""``treexml explore``: a local page on which to build a tree and shape it by hand.

It is a front on the names that `treexml` exports, and neither reads nor learns anything itself.

| `server` | Listening on this machine, the guards, and the routes |
| `runner` | Doing one job at a time, with its progress and messages |
| `session` | What the user has open, and each thing that they can do to it |
| `options` | The options that the page may set, and the commands that repeat its work |
| `views` | Columns, scores, pictures and nodes, as the page gets them |
| static/ | The page. `main.js` lists its modules |
"""

from treexml.explore.server import serve
from treexml.explore.session import Session, Upload

__all__ = ["Session", "Upload", "serve"]
