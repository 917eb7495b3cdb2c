"""The dashboard of a large run. The page gets one group, node or message at a time, and never the whole run.

`traffic` indexes the trace by group and by node, `views` makes each page's content from it, and `routes` serves that.
"""
