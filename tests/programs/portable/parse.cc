// A return probe on parse() would end the program at the throw, so its exits are probed instead.
__attribute__((noipa)) int parse(int digit)
{
	if (digit > '9')
		throw digit;
	return digit - '0';
}

extern "C" int parse_all()
{
	int sum = parse('4');

	try {
		sum += parse('x');
	} catch (int) {
		sum += 100;
	}
	return sum + parse('5');
}
