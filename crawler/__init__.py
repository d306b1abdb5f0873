"""The Scrapy project: spiders choose requests, parsers turn stored bytes into rows."""
