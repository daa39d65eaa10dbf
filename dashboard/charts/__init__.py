"""What the charts show. Bars and curves are drawn as SVG in tables, and lines by uPlot."""
