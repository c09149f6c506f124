// The one function that Go needs and Wine 8 lacks, for bcryptprimitives.dll.
int __stdcall SystemFunction036(void *, unsigned long);

__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size) {
  return SystemFunction036(buffer, size);
}
