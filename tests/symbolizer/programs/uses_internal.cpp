extern "C" void call_internal();

int main()
{
	call_internal();
}
