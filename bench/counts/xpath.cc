#include <cstdio>

#include "pugixml.hpp"

int main(int, char **words)
{
	pugi::xml_document document, copy;

	document.load_file(words[1], pugi::parse_full);
	for (const char *query :
	     { "count(//item[@price > 1 and not(note)])", "sum(//@size) div 2 - 1",
	       "concat(name(/*), substring(normalize-space(//item[2]), 2, 5))",
	       "translate(//box[last()]/preceding-sibling::*[1]/@size | //note, 'fe', 'FE')",
	       "contains(//note/ancestor::shop/@name, 'Co') or //item/@id = 3" })
		std::puts(pugi::xpath_query(query).evaluate_string(document).c_str());
	for (pugi::xpath_node found : document.select_nodes("//item | //box")) {
		pugi::xml_node node = copy.append_copy(found.node());

		node.append_attribute("twice") = node.attribute("id").as_int() * 2;
		node.remove_attribute("price");
		node.prepend_child("cost").text() = found.node().attribute("price").as_double();
	}
	copy.remove_child("box");
	return !copy.save_file("/dev/null") || !document.save_file("/dev/null");
}
