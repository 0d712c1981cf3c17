-- Under each embedded figure or table, a link to the cell that made it.
-- Quarto's own link appears only under the first embed from each notebook.
function Div(div)
  local notebook = div.attributes["notebook"]
  if not notebook then return nil end
  local page = notebook:match("results/.*"):gsub("%.ipynb$", ".html")
  local label = (div.attributes["notebook-cellId"] or ""):gsub("^cell%-", "")
  local name = "Source: notebook " .. page:match("([^/]*)%.html$")
  local link = pandoc.Link(name, "../" .. page .. "#" .. label)
  if quarto.doc.is_format("typst") then
    local opening = pandoc.RawInline("typst", "#v(-0.6em) #align(right, text(size: 7pt)[")
    return {div, pandoc.Plain({opening, link, pandoc.RawInline("typst", "])")})}
  end
  return {div, pandoc.Div(pandoc.Plain(link), {class = "source-link"})}
end
