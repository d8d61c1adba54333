package main

func Example() {
	main()
	// Output:
	// no teleport on plan9
	// setting COMPLETED
	// probe MISSING
	// report COMPLETED
}
