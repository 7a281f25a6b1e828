SELECT region, COUNT(*), SUM(amount) FROM sale JOIN customer ON customer = customer.id GROUP BY region ORDER BY region;
SELECT name, RANK() OVER (ORDER BY SUM(amount) DESC) place FROM sale JOIN customer ON customer = customer.id
    GROUP BY name ORDER BY place, name LIMIT 5;
SELECT EXTRACT(MONTH FROM sold) m, MEDIAN(amount) FROM sale WHERE sold > DATE '2020-09-01' GROUP BY m ORDER BY m;
WITH RECURSIVE powers (n) AS (SELECT 1 UNION ALL SELECT n * 3 FROM powers WHERE n < 1000) SELECT LISTAGG(n) FROM powers;
SELECT RAWTOHEX(HASH('SHA-256', LISTAGG(name) WITHIN GROUP (ORDER BY id))) FROM customer WHERE name REGEXP '7$';
