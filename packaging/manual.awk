# Turns Markdown for a browser into Markdown for a manual page. Links lose their addresses, and
# tables become lists, since their long cells do not fit a terminal side by side.

function without_links(text) {
	while (match(text, /\[[^][]*\]\([A-Za-z0-9.\/-]*(\.[a-z]+|\/|#[a-z0-9-]+)\)/)) {
		link = substr(text, RSTART + 1, RLENGTH - 1)
		text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "](") - 1) \
			substr(text, RSTART + RLENGTH)
	}
	return text
}

function split_row(row, cells,    count, i) {
	gsub(/\\\|/, "\001", row)
	count = split(row, cells, / *\| */)
	for (i = 2; i < count; i++)
		gsub(/\001/, "|", cells[i])
	return count - 1
}

# The first cell is the term. Several more are told apart by their headings.
function print_row(row,    cells, last, i, text) {
	last = split_row(row, cells)
	for (i = 3; i <= last; i++)
		if (cells[i] != "")
			text = text (text == "" ? "" : "  \n  ") \
				(last > 3 && headings[i] != "" ? "*" headings[i] ":* " : "") cells[i]
	printf "%s\n: %s\n\n", cells[2] == "" ? "-" : cells[2], text
}

/^ *```/ { in_code = !in_code; print; next }
in_code { print; next }
{ $0 = without_links($0) }
/^# / { print toupper($0); next }
!/^\|/ { rows = 0; print; next }
++rows == 1 { split_row($0, headings) }
rows > 2 { print_row($0) }
