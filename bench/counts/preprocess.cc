// Prints a C file with its macros expanded.
#include <fstream>
#include <iostream>

#include "simplecpp.h"

int main(int, char **argv)
{
	std::vector<std::string> files;
	std::ifstream in(argv[1]);
	simplecpp::TokenList raw(in, files, argv[1]), expanded(files);
	std::map<std::string, simplecpp::TokenList *> headers;

	raw.removeComments();
	simplecpp::preprocess(expanded, raw, files, headers, simplecpp::DUI());
	std::cout << expanded.stringify();
	simplecpp::cleanup(headers);
}
