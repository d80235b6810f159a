from .desk import Choice as Choice
from .desk import Deck as Deck
from .desk import Field as Field
from .desk import desk_routes as desk_routes
from .guard import Who as Who
from .pages import blocks_html as blocks_html
from .pages import page_response as page_response
from .server import Server as Server
