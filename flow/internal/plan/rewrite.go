package plan

// Rewrite returns a copy of the flow that ends at last, sides and branches included, in which change
// has seen every node. A source comes fused, as it would run.
func Rewrite(last *Node, change func(*Node)) (*Node, error) {
	nodes, err := chain(last)
	if err != nil {
		return nil, err
	}
	copies := map[*Node]*Node{}
	var before *Node
	for _, node := range nodes {
		own := *node
		own.Before, own.Sides = before, make([]*Node, len(node.Sides))
		for i, side := range node.Sides {
			if own.Sides[i], err = Rewrite(side, change); err != nil {
				return nil, node.Blame(err)
			}
		}
		if end, ok := own.Transformer.(Rejoin); ok && copies[end.Fork] != nil {
			own.Transformer = Rejoin{copies[end.Fork]}
		}
		change(&own)
		copies[node], before = &own, &own
	}
	return before, nil
}
