// SPDX-License-Identifier: GPL-2.0
// Compiled Java code that calls more of it, for good.
import java.util.TreeMap;

public class Collections {
	public static void main(String[] args) {
		TreeMap<String, Integer> map = new TreeMap<>();

		for (int i = 0;; i++)
			map.merge(Integer.toString(i & 4095), 1, Integer::sum);
	}
}
