#include <immintrin.h>

__attribute__((noipa, target("avx"))) __m128i same(__m128i a, __m128i b, int tag)
{
	(void)tag;
	return _mm_cmpeq_epi8(a, b);
}

int main(void)
{
	return _mm_movemask_epi8(same(_mm_set1_epi8(3), _mm_set1_epi8(3), 9)) != 0xffff;
}
