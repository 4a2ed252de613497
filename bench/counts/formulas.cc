// A workload for muparser.
#include <iostream>

#include "muParser.h"

int main()
{
	mu::Parser parser;
	double x = 3, y = 0.5;

	parser.DefineVar("x", &x);
	parser.DefineVar("y", &y);
	parser.DefineConst("half", 0.5);
	for (const char *formula : { "x^2 + sin(y) * _pi", "x > 2 ? min(x, y, 4) : -1", "y = sum(1, 2, x) / half",
				     "sqrt(abs(-x)) <= 2 && y != 0", "x + (", "unknown(1)" }) {
		try {
			parser.SetExpr(formula);
			std::cout << parser.Eval() << ' ' << parser.GetUsedVar().size() << '\n';
		} catch (const mu::Parser::exception_type &error) {
			std::cout << error.GetMsg() << '\n';
		}
	}
}
