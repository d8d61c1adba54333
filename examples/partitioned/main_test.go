package main

func Example() {
	main()
	// Output:
	// FAILED after 8500 orders: step "import": step "partition2": process item 1200: the price service is down
	// COMPLETED after 1500 more
	// partition0: 0 in this run, 2500 in all
	// partition1: 0 in this run, 2500 in all
	// partition2: 1500 in this run, 2500 in all
	// partition3: 0 in this run, 2500 in all
}
