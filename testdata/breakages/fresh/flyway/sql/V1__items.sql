create table item (name varchar(20));
