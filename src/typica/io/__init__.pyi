from .chunk import Chunk as Chunk
from .chunk import ReadOptions as ReadOptions
from .output import write_table as write_table
from .reading import read_chunks as read_chunks
from .sources import list_files as list_files
from .table import Table as Table
from .table import read_table as read_table
from .text import read_text as read_text
