<?php

declare(strict_types=1);

defined('WP_UNINSTALL_PLUGIN') || exit;

require_once __DIR__ . '/src/autoload.php';

// The tables and the products' marks stay, so that a new installation reports what is still owed.
Flashgate\WordPress\Settings::forget();
