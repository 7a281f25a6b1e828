(require '[clojure.string :as string] '[clojure.pprint :refer [pprint]])

(defprotocol Shape (area [shape]))
(defrecord Square [side] Shape (area [_] (* side side)))
(defrecord Triangle [base height] Shape (area [_] (/ (* base height) 2)))
(println (transduce (map area) + (for [n (range 1 2000)] (if (odd? n) (->Triangle n 3) (->Square n)))))

(defmulti evaluate #(if (seq? %) (first %) :constant))
(defmethod evaluate :constant [n] n)
(defmethod evaluate 'sum [[_ & terms]] (reduce + (map evaluate terms)))
(defmacro twice [form] `(list '~'sum ~form ~form))
(println (evaluate (nth (iterate #(twice %) 1) 12)))

(defn queens [size]
  (reduce (fn [boards row]
            (for [board boards, column (range size)
                  :when (not-any? (fn [[r c]] (or (= c column) (= (- row r) (abs (- c column))))) board)]
              (assoc board row column)))
          [{}] (range size)))
(println (count (queens 7)))

(def accounts (vec (repeatedly 5 #(ref 100))))
(defn transfer [n] (dosync (alter (accounts (mod n 5)) - n) (alter (accounts (mod (* n n) 5)) + n)))
(run! deref (mapv (fn [start] (future (run! transfer (range start 400 4)))) (range 4)))
(pprint {:balances (map deref accounts)
         :letters (into (sorted-map) (frequencies (string/replace (str (reduce *' (range 1 200))) #"0+$" "")))})
(println (.size (proxy [java.util.AbstractList] [] (size [] 3) (get [index] index))))
(shutdown-agents)
