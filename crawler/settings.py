"""Scrapy settings. Each spider adds its source's delay, and the study's contact and timeout."""

BOT_NAME = "rankdrift"
SPIDER_MODULES = ["rankdrift.crawler.spiders"]
TWISTED_REACTOR = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
LOG_LEVEL = "INFO"

# Both would open a port that executes code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# Scrapy imports a component even to find it disabled, so unused ones are removed with None.
EXTENSIONS = {
    "scrapy.extensions.telnet.TelnetConsole": None,
    "scrapy.extensions.remote_control.RemoteControl": None,
}

ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS_PER_DOMAIN = 1
DOWNLOAD_DELAY_JITTER = 0  # a delay is a minimum
COOKIES_ENABLED = False
REFERRER_POLICY = "no-referrer"  # a URL may contain an API key
METAREFRESH_ENABLED = False
REDIRECT_MAX_TIMES = 5
RETRY_TIMES = 2
RETRY_HTTP_CODES = [408, 429, 500, 502, 503, 504, 522, 524]

DOWNLOAD_VERIFY_CERTIFICATES = True
DOWNLOAD_MAXSIZE = 32 * 1024**2  # also after decompression

# A spider has one request at a time, so it needs no backpressure, priorities or concurrent items.
RESPONSE_MAX_ACTIVE_SIZE = 0
SCHEDULER = "rankdrift.crawler.scheduler.FifoScheduler"
CONCURRENT_ITEMS = 1
WARN_ON_GENERATOR_RETURN_VALUE = False  # the check parses the source of each callback

DOWNLOAD_HANDLERS = {"data": None, "file": None, "ftp": None, "s3": None}

DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.uriuserinfo.UriUserInfoMiddleware": None,
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "rankdrift.crawler.middlewares.robots.CrawlDelayRobotsMiddleware": 100,
    # Responses and errors pass from high to low, starting with decompression at 590.
    "rankdrift.crawler.middlewares.retry.BackoffRetryMiddleware": 550,
    "rankdrift.crawler.middlewares.redaction.RedactionMiddleware": 565,
    "rankdrift.crawler.middlewares.recorder.ErrorRecorderMiddleware": 570,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 580,
    "rankdrift.crawler.middlewares.recorder.ResponseRecorderMiddleware": 585,
}

# Every response must reach its callback, whatever its status, URL length or depth.
SPIDER_MIDDLEWARES = {
    "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
    "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
    "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
    "scrapy.spidermiddlewares.stickymeta.StickyMetaParamsMiddleware": None,
}

ITEM_PIPELINES = {
    "rankdrift.crawler.pipelines.StoragePipeline": 300,
    "rankdrift.crawler.pipelines.FeedPipeline": 900,
}
FEED_EXPORT_ENCODING = "utf-8"
