import collections, fractions, heapq, itertools, re, threading
from java.lang import IllegalArgumentException
from java.util import Comparator, TreeSet

words = [''.join(letters) for letters in itertools.permutations('planet', 4)]
groups = collections.defaultdict(list)
for word in words:
    groups[re.sub('[ae]', '_', word)].append(word)
print len(groups), heapq.nlargest(3, groups.items(), key=lambda item: (len(item[1]), item[0]))
print sum(fractions.Fraction(1, n) for n in xrange(1, 60))


class Backwards(Comparator):
    def compare(self, left, right):
        return cmp(left[::-1], right[::-1])


ordered, lock = TreeSet(Backwards()), threading.Lock()


def add_all(start):
    for word in words[start::3]:
        with lock:
            ordered.add(word)


threads = [threading.Thread(target=add_all, args=(start,)) for start in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print len(ordered), ordered.first(), ordered.last()
try:
    ordered.subSet('az', 'za')
except IllegalArgumentException as error:
    print error
