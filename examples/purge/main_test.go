package main

func Example() {
	main()
	// Output:
	// deleted 2730 rows in 3 transactions
	// job "retention": this instance is already complete
}
