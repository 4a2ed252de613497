# Prints the first line of the first file that the second lacks, in order. "..." stands for any text.

function matches(text, pattern,    parts, count, i, at) {
	count = split(pattern, parts, / ?\.\.\. ?/)
	if (count == 1)
		return text == pattern
	for (i = 1; i < count; i++) {
		at = parts[i] == "" ? 1 : index(text, parts[i])
		if (!at || (i == 1 && at != 1))
			return 0
		text = substr(text, at + length(parts[i]))
	}
	return substr(text, length(text) - length(parts[count]) + 1) == parts[count]
}

NR == FNR { if ($0 != "" && $0 != "...") wanted[total++] = $0; next }
found < total && matches($0, wanted[found + 0]) { found++ }
END { if (found < total) print wanted[found + 0] }
