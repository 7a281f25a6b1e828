(ns events
  (:require [clojure.edn :as edn]
            [clojure.string :as string]))

(defn parse [line]
  (let [[user verb path status bytes] (string/split line #" ")]
    {:user user :verb (keyword (string/lower-case verb)) :path (subvec (string/split path #"/") 1)
     :ok? (= status "200") :bytes (parse-long bytes)}))

(defmulti handle (fn [_ event] (:verb event)))

(defmethod handle :get [state {:keys [user path bytes]}]
  (-> state
      (update-in [:users user :bytes] (fnil + 0) bytes)
      (update-in [:users user :seen] (fnil conj #{}) (first path))))

(defmethod handle :post [state {:keys [user path]}]
  (assoc-in state (into [:authors] path) user))

(defn summarize [log]
  (let [state (transduce (comp (map parse) (filter :ok?)) (completing handle) {} (string/split-lines log))
        sections (frequencies (mapcat :seen (vals (:users state))))
        ranking (for [[user {:keys [bytes seen]}] (:users state) :when (> (count seen) 2)]
                  [(- bytes) user (count seen)])
        authors (edn/read-string (pr-str (:authors state)))]
    (pr-str (take 3 (sort ranking)) (apply max (vals sections)) (hash authors))))
